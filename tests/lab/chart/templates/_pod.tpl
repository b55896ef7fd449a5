{{/* Takes the root and the stand-in's command. Scenarios hold its steps with files on the node. */}}
{{- define "pod" -}}
{{- $values := (first .).Values -}}
{{- $variant := $values.cozystackOperator.variant -}}
{{- if not (has $variant (list "talos" "generic" "hosted")) -}}
{{- fail (printf "unknown cozystackOperator.variant %q" $variant) -}}
{{- end -}}
hostNetwork: true
tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists}
volumes:
  - {name: hold, hostPath: {path: /etc/lab/hold, type: DirectoryOrCreate}}
containers:
  - name: cozystack-operator
    image: {{ $values.cozystackOperator.image }}
    args: [{{ last . }}]
    volumeMounts:
      - {name: hold, mountPath: /etc/lab/hold, readOnly: true}
    {{- if eq $variant "talos" }}
    env:
      - {name: KUBERNETES_SERVICE_HOST, value: localhost}
      - {name: KUBERNETES_SERVICE_PORT, value: "7445"}
    {{- else if eq $variant "generic" }}
    env:
      - name: KUBERNETES_SERVICE_HOST
        value: {{ required "the generic variant needs cozystack.apiServerHost" $values.cozystack.apiServerHost | quote }}
      - name: KUBERNETES_SERVICE_PORT
        value: {{ quote $values.cozystack.apiServerPort }}
    {{- end }}
{{- end -}}
