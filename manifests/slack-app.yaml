# Paste this at https://api.slack.com/apps, under Create New App, From a manifest.
# Written by `npm run generate`. docs/security.md says what each scope is for.
display_information:
  name: kubelet-check
  description: Finds what is eating a node's memory
features:
  bot_user:
    display_name: kubelet-check
    always_online: false
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /kubelet-check
      description: Check kubelets for memory leaks
      usage_hint: NODE | pod NAME | all | restart NODE | history | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - files:write
      - users:read
      - usergroups:read
      - app_mentions:read
      - im:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
  org_deploy_enabled: false
  token_rotation_enabled: false
