UPDATE pool SET kept_since = max(kept_since, :before), aged_to = :now;
