"""What the real worker is tried against: GPUs and servers that misbehave on cue."""
