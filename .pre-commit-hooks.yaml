- id: skillgauge-lint
  name: skillgauge lint
  description: Check agent skills for dangerous commands, broken scripts and missing files.
  entry: skillgauge lint --skip-other-files
  language: python
  require_serial: true
