UPDATE pool SET rolled_share = :share, rolled_sample = :sample;
