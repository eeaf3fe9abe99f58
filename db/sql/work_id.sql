SELECT id FROM works WHERE algo = :algo AND template = :template;
