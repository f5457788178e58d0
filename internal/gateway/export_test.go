package gateway

// WaitForWarming returns once no conversation is being kept warm.
func (g *Gateway) WaitForWarming() { g.warmer.calls.Wait() }
