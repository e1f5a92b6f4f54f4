evidence.incomplete: {about: "The record that the call acts on lacks fields, is marked partial, or could not be read.", default: own, next: look_up}
