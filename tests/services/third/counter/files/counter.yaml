version: 1
value: 10
