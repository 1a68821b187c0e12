repo:
  namespace: rankwise
