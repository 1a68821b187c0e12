repo:
  namespace: rankwise
  api: v2.0
