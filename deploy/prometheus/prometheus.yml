# A whole configuration, or two parts to copy into yours. Paths start from this file's folder.
rule_files: [adit-rules.yml]

scrape_configs:
  - job_name: adit # The rule AditDown goes by this name.
    scrape_interval: 30s
    authorization:
      credentials_file: adit-read.token # From `adit token create --role read`.
    static_configs:
      - targets: ["127.0.0.1:8390"]
