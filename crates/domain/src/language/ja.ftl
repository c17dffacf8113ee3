year = { $year }年
period-day = { $year }年{ $month }月{ $day }日
period-month = { $year }年{ $month }月
period-quarter = { $year }年{ $month }月〜{ $last }月
period-until = 〜
caption-day = { period-day }
caption-month = { period-month }

age-newborn = 0か月
age-months = { $months }か月
age-years = { $years }歳
age-years-and-months = { age-years }{ age-months }
age-unknown = 生年月日が未登録

closing = つづく
