# OAI from mid-2026, with the cell's MCS distributions. Choose it in `ric.profiles` for a lab cell with one UE.
# With more UEs it raises false alarms: the counts are weighted by resource blocks, so the mean follows whichever
# UE is busiest.
format: 1
extends: oai
kpis:
  # X is the rank and Y the MCS table. OAI answers only when all three axes are given.
  dl_mcs: [{measurement: CARR.PDSCHMCSDist, bins: {value: z, x: [1, 2], y: [1, 2], z: [0, 28]}, running_total: true}]
  ul_mcs: [{measurement: CARR.PUSCHMCSDist, bins: {value: z, x: [1, 1], y: [0, 1], z: [0, 28]}, running_total: true}]
