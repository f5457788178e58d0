package main

import "context"

func (b bench) speed(context.Context, []conversation, []string) error { return nil }
