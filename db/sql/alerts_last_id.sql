SELECT max((SELECT coalesce(max(id), 0) FROM alerts), (SELECT coalesce(max(id), 0) FROM notices));
