year = { $year }
period-day = { $day } { month-name } { $year }
period-month = { month-name } { $year }
period-quarter = { month-name } – { last-month-name } { $year }
period-until = {" – "}
caption-day = { $day } { short-month-name } { $year }
caption-month = { short-month-name } { $year }

age-newborn = newborn
age-months =
    { $months ->
        [one] 1 month
       *[other] { $months } months
    }
age-years =
    { $years ->
        [one] 1 year
       *[other] { $years } years
    }
age-years-and-months = { age-years } { age-months }
age-unknown = no birth date is known

month-name =
    { $month ->
        [1] January
        [2] February
        [3] March
        [4] April
        [5] May
        [6] June
        [7] July
        [8] August
        [9] September
        [10] October
        [11] November
       *[12] December
    }
short-month-name =
    { $month ->
        [1] Jan
        [2] Feb
        [3] Mar
        [4] Apr
        [5] May
        [6] Jun
        [7] Jul
        [8] Aug
        [9] Sep
        [10] Oct
        [11] Nov
       *[12] Dec
    }
# Of a quarter.
last-month-name =
    { $last ->
        [3] March
        [6] June
        [9] September
       *[12] December
    }

closing = To be continued
