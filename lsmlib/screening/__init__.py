"""Steps that put factors into classes, weigh them and choose among them."""
