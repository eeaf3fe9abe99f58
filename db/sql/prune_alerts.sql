DELETE FROM alerts WHERE id IN (
    SELECT id FROM alerts WHERE ended < :before AND id NOT IN (SELECT alert FROM notices) LIMIT :rows);
