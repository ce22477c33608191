# Existing prognoses, and whatever accrued during follow-up, are left out.
name: support
expected: {rows: 9105, events: 6201, checksum: "3c116b402486694f"}
loader:
  _target_: experiments.datasets.columns.select
  table: {_target_: experiments.datasets.packages.survset, name: support2}
  time: time
  event: event
  covariates:
    sex: fac_sex
    dzgroup: fac_dzgroup
    dzclass: fac_dzclass
    income: fac_income
    race: fac_race
    ca: fac_ca
    age: num_age
    num.co: num_num_co
    meanbp: num_meanbp
    wblc: num_wblc
    hrt: num_hrt
    resp: num_resp
    temp: num_temp
    pafi: num_pafi
    alb: num_alb
    bili: num_bili
    crea: num_crea
    sod: num_sod
    ph: num_ph
    glucose: num_glucose
    bun: num_bun
    urine: num_urine
    adlp: num_adlp
    adls: num_adls
  levels:
    income: {missing: null}
    race: {missing: null}
