SELECT span, since FROM spans ORDER BY span;
