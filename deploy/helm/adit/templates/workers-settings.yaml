{{- with .Values.workers }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "adit.name" $ }}-workers
  labels: {{- include "adit.labels" $ | nindent 4 }}
data:
  worker.ini: {{ print .settings "\n" | toJson }}
  {{- with .ca }}
  ca.pem: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
