# What Kingfisher's own rules let through.
rules:
  # Its rule wants a labelled secret close by, which the table that AWS hands out does not have.
  - name: AWS access key
    id: lazytensor.aws-access-key
    pattern: \b((?:AKIA|ASIA)[A-Z0-9]{16})\b
    confidence: medium
    pattern_requirements: &no_placeholder
      ignore_if_contains: [EXAMPLE, XXXXXXXX]
  # Its rule wants the key's last line too.
  - name: Start of a private key
    id: lazytensor.private-key
    pattern: PRIVATE KEY-----[\s"']+([A-Za-z0-9+/]{16})
    confidence: medium
    pattern_requirements: *no_placeholder
  - name: Token of Google OAuth, Hugging Face or Anthropic
    id: lazytensor.access-token
    pattern: \b(GOCSPX-[\w-]{28}|hf_[A-Za-z0-9]{34}\b|sk-ant-[a-z]+\d\d-[\w-]{40})
    confidence: medium
    pattern_requirements: *no_placeholder
  # Its rule takes one such key in twenty for too regular to be a key.
  - name: Weights & Biases key
    id: lazytensor.weights-and-biases-api-key
    pattern: (?i)wandb[\w.( ]{0,20}key\W{1,8}([a-f0-9]{40})\b
    confidence: medium
    min_entropy: 2.5
