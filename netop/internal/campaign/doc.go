// Package campaign has only tests. They take netop through installs and changes
// while it is crashed, refused, misinformed and cut off; see docs/faults.md.
package campaign
