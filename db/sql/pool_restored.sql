UPDATE pool SET restored = 1;
