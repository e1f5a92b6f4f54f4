from agentguard._cli import main

raise SystemExit(main())
