INSERT INTO works (algo, template) VALUES (:algo, :template);
