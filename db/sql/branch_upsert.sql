INSERT OR REPLACE INTO branches VALUES (:block, :level, :place, :node, :newest, :counted);
