apiVersion: 1
providers:
  - name: Bookside
    type: file
    options:
      path: /etc/bookside
