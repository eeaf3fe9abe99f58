SELECT alerts.*, notices.id, of_end FROM notices CROSS JOIN alerts ON alerts.id = alert ORDER BY notices.id;
