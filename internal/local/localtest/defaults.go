package localtest

// Hollow models with the layers of Lore's default models.
var (
	LikePrimary = Design{
		Architecture: Qwen35, Layers: 32, Width: 4096, FeedForward: 12288, Vocabulary: 248320, Heads: 16, KVHeads: 4, HeadSize: 256,
		Context: 262144, Inner: 4096, State: 128, Groups: 16, StateHeads: 32, Hollow: true,
	}
	LikeSpecialist = Design{
		Architecture: FalconH1, Layers: 24, Width: 2048, FeedForward: 4608, Vocabulary: 65537, Heads: 8, KVHeads: 2, HeadSize: 128,
		Context: 131072, Inner: 3072, State: 256, Groups: 1, StateHeads: 48, Hollow: true,
	}
)
