{{- /*
A DaemonSet's pods are all alike, and the device plugin gives a pod a fixed number of GPUs. So to
take every GPU from it, each size of node needs a DaemonSet of its own.
*/}}
{{- with $workers := .Values.workers }}
{{- if .enabled }}
{{- $certificate := include "adit.certificateSecret" $ }}
{{- $bySize := kindIs "slice" .gpus }}
{{- range $gpus := $bySize | ternary .gpus (list .gpus) | toStrings }}
{{- $group := $bySize | ternary (print "workers-" $gpus "gpu") "workers" }}

{{- $nodes := deepCopy ($workers.nodeSelector | default dict) }}
{{- if $bySize }}
  {{- $_ := set $nodes "nvidia.com/gpu.count" $gpus }}
{{- else if and (empty $nodes) (ne $gpus "0") }}
  {{- $_ := set $nodes "nvidia.com/gpu.present" "true" }}
{{- end }}

{{- $resources := deepCopy ($workers.resources | default dict) }}
{{- if not (has $gpus (list "all" "0")) }}
  {{- $_ := merge $resources (dict "limits" (dict "nvidia.com/gpu" $gpus)) }}
{{- end }}

{{- $runtime := $workers.runtimeClassName }}
{{- if and (eq $gpus "all") (not (kindIs "string" $runtime)) }}
  {{- $runtime = "nvidia" }}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "adit.name" $ }}-{{ $group }}
  labels: {{- include "adit.labels" $ | nindent 4 }}
spec:
  updateStrategy:
    type: RollingUpdate
    # No surge: the old pod holds the GPUs.
    rollingUpdate: { maxUnavailable: {{ toJson $workers.maxUnavailable }}, maxSurge: 0 }
  # This halts the roll-out of a release that fails soon after its first lease.
  minReadySeconds: 30
  selector:
    matchLabels:
      {{- include "adit.labels" $ | nindent 6 }}
      adit/group: {{ $group }}
  template:
    metadata:
      labels:
        {{- include "adit.labels" $ | nindent 8 }}
        app.kubernetes.io/component: worker
        adit/group: {{ $group }}
      annotations:
        checksum/settings: {{ list $workers.settings $workers.ca | toJson | sha256sum | quote }}
        checksum/certificate: {{ include "adit.certificate" $ | sha256sum | quote }}
        {{- with $workers.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "adit.pod" (list $ $workers) | nindent 6 }}
      nodeSelector: {{ toJson $nodes }}
      {{- with $runtime }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      # The supervisor gives a device 10 s to send its last claims, and then 3 s to die.
      terminationGracePeriodSeconds: 30
      containers:
        - name: worker
          {{- include "adit.container" (list $ $workers) | nindent 10 }}
          resources: {{ toJson $resources }}
          env:
            - name: NODE
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
            - { name: PREFIX, value: {{ quote $workers.namePrefix }} }
            - { name: CUDA_CACHE_PATH, value: /var/cache/adit/cuda }
            {{- if eq $gpus "all" }}
            - { name: NVIDIA_VISIBLE_DEVICES, value: all }
            {{- end }}
          # A node's name may have 253 characters, and a host's 111.
          command:
            - sh
            - -ec
            - |
              name=$PREFIX$NODE
              if [ ${#name} -gt 111 ]; then
                name=$(printf %.98s-%.12s "$name" "$(echo "$name" | sha256sum)")
              fi
              exec adit-worker --name="$name" "$@"
            - sh
          args:
            - --config=/etc/adit/settings/worker.ini
            - {{ print "--server=" (include "adit.url" $) | quote }}
            - --token-file=/etc/adit/tokens/worker.token
            - --devices={{ eq $gpus "0" | ternary "cpu" "gpus" }}
            - --cache-dir=/var/cache/adit
            - --health-file=/run/adit/health
            {{- with $workers.pin }}
            - --pin={{ . }}
            {{- end }}
            {{- if $workers.ca }}
            - --ca-file=/etc/adit/settings/ca.pem
            {{- else if $certificate }}
            - --ca-file=/etc/adit/tls/tls.crt
            {{- end }}
          # Only readiness asks about the pool, so no worker is restarted because that is away.
          startupProbe:
            exec: { command: [adit-worker, health, --health-file=/run/adit/health] }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            exec: { command: [adit-worker, health, --health-file=/run/adit/health, --ready] }
            timeoutSeconds: 5
          livenessProbe:
            exec: { command: [adit-worker, health, --health-file=/run/adit/health] }
            periodSeconds: 30
            timeoutSeconds: 5
          volumeMounts:
            - { name: cache, mountPath: /var/cache/adit }
            - { name: health, mountPath: /run/adit }
            - { name: tokens, mountPath: /etc/adit/tokens, readOnly: true }
            - { name: settings, mountPath: /etc/adit/settings, readOnly: true }
            {{- if $certificate }}
            - { name: tls, mountPath: /etc/adit/tls, readOnly: true }
            {{- end }}
      volumes:
        # A new adit-worker is tuned afresh in any case, so a hostPath would save little.
        # Factoring's checkpoints outlast a restart of the container, but not the pod.
        - name: cache
          emptyDir: {}
        - name: health
          emptyDir: { medium: Memory }
        - name: tokens
          secret:
            secretName: {{ include "adit.tokensSecret" $ | quote }}
            items: [{ key: worker.token, path: worker.token }]
        - name: settings
          configMap: { name: {{ include "adit.name" $ }}-workers }
        {{- with $certificate }}
        - name: tls
          secret:
            secretName: {{ . }}
            items: [{ key: tls.crt, path: tls.crt }]
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
