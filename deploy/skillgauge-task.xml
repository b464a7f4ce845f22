<?xml version="1.0" encoding="UTF-16"?>
<!-- A Task Scheduler task. `skillgauge install` fills it in and saves it as UTF-16. -->
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>skillgauge: scores each use of an agent's skills</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>${user}</UserId></LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>${user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>"${python}"</Command>
      <Arguments>${arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
