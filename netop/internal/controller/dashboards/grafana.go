package dashboards

// The part of Grafana's row-based format that the console draws.
type (
	dashboard struct {
		Title         string   `json:"title"`
		Tags          []string `json:"tags"`
		SchemaVersion int      `json:"schemaVersion"`
		Templating    struct {
			List []struct{} `json:"list"`
		} `json:"templating"`
		Rows []row `json:"rows"`
	}
	row struct {
		Title     string  `json:"title"`
		ShowTitle bool    `json:"showTitle"`
		Panels    []panel `json:"panels"`
	}
	panel struct {
		ID         int     `json:"id"`
		Type       string  `json:"type"`
		Title      string  `json:"title"`
		Span       int     `json:"span"` // in twelfths of the page
		Datasource string  `json:"datasource"`
		Format     unit    `json:"format,omitempty"`
		YAxes      []axis  `json:"yaxes,omitempty"`
		Legend     legend  `json:"legend,omitzero"`
		Targets    []query `json:"targets"`
	}
	axis struct {
		Format unit `json:"format"`
	}
	legend struct {
		Show bool `json:"show"`
	}
	query struct {
		Expr   string `json:"expr"`
		Legend string `json:"legendFormat,omitempty"`
	}
	unit string
)

const (
	count          unit = "short"
	seconds        unit = "s"
	bytes          unit = "bytes"
	bytesPerSecond unit = "Bps"
	packetRate     unit = "pps"
	fraction       unit = "percentunit"
)

func newDashboard(title string, rows ...row) dashboard {
	board := dashboard{Title: title, Tags: []string{"networking-mixin"}, SchemaVersion: 16, Rows: rows}
	board.Templating.List = []struct{}{}
	id := 0
	for _, r := range rows {
		for i := range r.Panels {
			id++
			r.Panels[i].ID, r.Panels[i].Datasource = id, "prometheus"
		}
	}
	return board
}

func section(title string, panels ...panel) row {
	return row{Title: title, ShowTitle: true, Panels: panels}
}

func figure(title string, format unit, expr string) panel {
	return panel{Type: "singlestat", Title: title, Span: 3, Format: format, Targets: []query{{Expr: expr}}}
}

func graph(title string, format unit, label, expr string) panel {
	return panel{Type: "graph", Title: title, Span: 6, YAxes: []axis{{format}, {count}}, Legend: legend{Show: true}, Targets: []query{{expr, label}}}
}
