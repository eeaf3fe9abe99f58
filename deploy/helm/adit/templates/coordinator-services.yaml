{{/* Takes the root, the end of the Service's name, its values, and the port's name and number. */}}
{{- define "adit.service" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "adit.name" .root }}{{ .suffix }}
  labels: {{- include "adit.labels" .root | nindent 4 }}
  annotations: {{ toJson .service.annotations }}
spec:
  type: {{ .service.type }}
  selector:
    {{- include "adit.labels" .root | nindent 4 }}
    app.kubernetes.io/component: coordinator
  ports:
    - { name: {{ .door }}, port: {{ .port }}, targetPort: {{ .door }} }
{{- end }}

{{- with .Values.coordinator }}
{{- if .enabled }}
{{- $door := dict "root" $ "suffix" "" "service" .service "door" "api" "port" 8390 }}
{{- include "adit.service" $door }}
{{- if .stratum.enabled }}
{{- $port := .stratum.tlsSecret | empty | ternary 3333 3334 }}
{{- $door = dict "root" $ "suffix" "-stratum" "service" .stratum.service "door" "stratum" "port" $port }}
{{- include "adit.service" $door }}
{{- end }}
{{- end }}
{{- end }}
