package sim

// Program returns the node's Program. Only an idealised fix may use it to read
// another node's state; a model of real Kafka behaviour must not.
func (n *Node) Program() Program { return n.program }
