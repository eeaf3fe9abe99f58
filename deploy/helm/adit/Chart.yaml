apiVersion: v2
name: adit
description: A private mining pool and GPU job server, with a worker on each GPU node
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
