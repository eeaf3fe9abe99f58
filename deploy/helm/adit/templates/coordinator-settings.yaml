{{- with .Values.coordinator }}
{{- if and .enabled (not .settingsSecret) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "adit.name" $ }}-settings
  labels: {{- include "adit.labels" $ | nindent 4 }}
data:
  server.ini: {{ print .settings "\n" | b64enc | quote }}
  {{- range $name, $text := .files }}
  {{ quote $name }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
{{- end }}
