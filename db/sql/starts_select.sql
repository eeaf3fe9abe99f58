SELECT run, sequence FROM starts ORDER BY sequence;
