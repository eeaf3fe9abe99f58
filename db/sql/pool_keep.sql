UPDATE pool SET kept_since = :before WHERE kept_since < :before;
