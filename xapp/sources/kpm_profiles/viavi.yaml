# Viavi RIC Test. The names are those that the OSC kpimon xApp reads; the units are assumed.
format: 1
extends: standard
recognised_by: ["Viavi.*", DRB.UECqiDl]
kpis:
  cqi: [{measurement: DRB.UECqiDl}]
  dl_sinr: [{measurement: Viavi.UE.RsSinr}]
  dl_rsrp: [{measurement: Viavi.UE.Rsrp}]
