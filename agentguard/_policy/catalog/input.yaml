input.arguments: {about: "The arguments cannot be read, do not fit the tool, or are past a limit.", always: deny, fixed: true}
