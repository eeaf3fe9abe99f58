{{- if not .Values.tokensSecret }}
{{- $name := include "adit.tokensSecret" . }}
{{- $present := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "adit.labels" . | nindent 4 }}
  annotations:
    # Kept like the volume, so that outside workers' tokens still work after a reinstallation.
    helm.sh/resource-policy: keep
data:
  {{- range list "admin.token" "worker.token" }}
  {{ . }}: {{ get $present . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
