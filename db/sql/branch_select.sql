SELECT node FROM branches WHERE block = :block AND level = :level AND place = :place;
