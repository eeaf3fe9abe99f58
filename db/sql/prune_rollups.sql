DELETE FROM rollups WHERE (span, start, subject, algo) IN (
    SELECT span, start, subject, algo FROM rollups
    WHERE span IN (:span, -:span) AND start < :since LIMIT :rows);
