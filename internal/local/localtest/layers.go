package localtest

// kernel is the width of a recurrent layer's convolution.
const kernel = 4

// layer adds the tensors that the engine expects of one layer.
func (w *weights) layer(i int) {
	w.norms(w.Width, "attn_norm.weight")
	w.matrix("ffn_gate.weight", w.Width, w.FeedForward)
	w.matrix("ffn_up.weight", w.Width, w.FeedForward)
	w.matrix("ffn_down.weight", w.FeedForward, w.Width)
	switch w.Architecture {
	case Llama:
		w.norms(w.Width, "ffn_norm.weight")
		w.attention(1)
	case Gemma3:
		w.norms(w.Width, "ffn_norm.weight", "post_attention_norm.weight", "post_ffw_norm.weight")
		w.norms(w.HeadSize, "attn_q_norm.weight", "attn_k_norm.weight")
		w.attention(1)
	case FalconH1:
		w.norms(w.Width, "ffn_norm")
		w.attention(1)
		w.mamba()
	case Qwen35:
		if w.norms(w.Width, "post_attention_norm.weight"); i%4 < 3 {
			w.deltaNet()
			return
		}
		w.norms(w.HeadSize, "attn_q_norm.weight", "attn_k_norm.weight")
		w.attention(2) // each query has a gate
	}
}

func (w *weights) norms(size int, names ...string) {
	for _, name := range names {
		w.constant(name, 1, size)
	}
}

func (w *weights) attention(queries int) {
	w.matrix("attn_q.weight", w.Width, queries*w.Heads*w.HeadSize)
	w.matrix("attn_k.weight", w.Width, w.KVHeads*w.HeadSize)
	w.matrix("attn_v.weight", w.Width, w.KVHeads*w.HeadSize)
	w.matrix("attn_output.weight", w.Heads*w.HeadSize, w.Width)
}

// recurrent adds what both kinds of recurrent layer have, and returns the channels
// of the convolution.
func (w *weights) recurrent() int {
	channels := w.Inner + 2*w.Groups*w.State
	w.constant("ssm_conv1d.weight", 0.5, kernel, channels)
	w.constant("ssm_dt.bias", 0, w.StateHeads)
	w.matrix("ssm_out.weight", w.Inner, w.Width)
	return channels
}

func (w *weights) mamba() {
	channels := w.recurrent()
	w.matrix("ssm_in.weight", w.Width, w.Inner+channels+w.StateHeads)
	w.constant("ssm_conv1d.bias", 0, channels)
	w.constant("ssm_a", -0.05, 1, w.StateHeads)
	w.constant("ssm_d", 1, 1, w.StateHeads)
	w.constant("ssm_norm.weight", 1, w.Inner/w.Groups, w.Groups)
}

func (w *weights) deltaNet() {
	w.matrix("attn_qkv.weight", w.Width, w.recurrent())
	w.matrix("attn_gate.weight", w.Width, w.Inner)
	w.matrix("ssm_alpha.weight", w.Width, w.StateHeads)
	w.matrix("ssm_beta.weight", w.Width, w.StateHeads)
	w.constant("ssm_a", -0.05, w.StateHeads)
	w.norms(w.State, "ssm_norm.weight")
}
