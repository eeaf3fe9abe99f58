{{/* Fit for a Service, and with "-coordinator" within the 52 characters of a StatefulSet. */}}
{{- define "adit.name" -}}
{{- $name := .Release.Name | replace "." "-" }}
{{- hasPrefix "adit" $name | ternary $name (print "adit-" $name) | trunc 40 | trimAll "-" }}
{{- end }}

{{/* No version is among these, so a new chart restarts only the pods that it changes. */}}
{{- define "adit.labels" -}}
app.kubernetes.io/name: adit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "adit.tokensSecret" -}}
{{ .Values.tokensSecret | default (print (include "adit.name" .) "-tokens") }}
{{- end }}

{{- define "adit.url" -}}
{{- $scheme := .Values.coordinator.tlsSecret | empty | ternary "http" "https" }}
{{- $own := printf "%s://%s.%s.svc:8390" $scheme (include "adit.name" .) .Release.Namespace }}
{{- .Values.workers.server | default $own }}
{{- end }}

{{/* What both kinds of pod have. Takes the root, and the coordinator's or the workers' values. */}}
{{- define "adit.pod" -}}
{{- $root := index . 0 }}
{{- $own := index . 1 -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "priorityClassName" "affinity" "tolerations" }}
{{- with get $own $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* What both kinds of container have. Takes the same. */}}
{{- define "adit.container" -}}
image: {{ (index . 1).image | quote }}
imagePullPolicy: {{ (index . 0).Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}
