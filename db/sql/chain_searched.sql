UPDATE chains SET searched = max(searched, :height) WHERE chain = :chain;
