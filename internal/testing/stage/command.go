package stage

// Command is the path of the netop that the kit's image has.
func (k Kit) Command() string { return k.images["netop"].Files["/usr/bin/netop"] }
