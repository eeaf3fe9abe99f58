DELETE FROM arrivals;
