{{- if .Values.coordinator.enabled }}
# Not a volumeClaimTemplate, whose size an upgrade cannot change.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "adit.name" . }}-data
  labels: {{- include "adit.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.coordinator.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.coordinator.storage.size }}
{{- end }}
