judge.unsafe: {about: The model judge found the call unsafe., always: deny}
judge.safe: {about: The model judge found the call safe., always: allow, fixed: true}
judge.pending: {about: The model judge has not been asked yet., always: need_evidence, fixed: true}
judge.failed: {about: "The model judge timed out, failed, or gave no verdict.", always: need_evidence}
judge.too_long: {about: The call is too long to show to the model judge in full., always: ask}
