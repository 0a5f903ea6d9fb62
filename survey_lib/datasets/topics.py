"""Short topic labels for the public data sets, model-labelled for this project. They are not the questions' wording."""

_EPI = """thrill seeking, wants reassurance, easygoing, persistence, deliberation, promise keeping, mood swings,
impulsive speech, low spells, risk taking, romantic shyness, temper, spontaneity, rumination, books over company,
sensitivity, nightlife, private thoughts, uneven energy, small circle, reverie, retaliation, guilt, flawless habits,
party spirit, tension, liveliness, second-guessing, reticence, gossip, racing mind, solitary learning, palpitations,
detailed work, tremors, honesty unobserved, dislikes teasing, irritability, fast pace, dread, leisurely manner,
lateness, bad dreams, talkativeness, bodily complaints, needs company, nervousness, personal dislikes, self-assurance,
stung by criticism, party unease, inferiority, enlivens others, bluffing, health worry, practical jokes, insomnia"""

_CES = """320a gun buyer checks, 320c rifle ban, 320d hidden carry, 321a abortion by choice, 321b abortion exceptions,
321c late abortion ban, 321d employer opt-out, 321e federal abortion funds, 321f total abortion ban, 322a border wall,
322b childhood arrivals, 322c_new fewer visas, 322d_new immigration deal, 322c sanctuary cities, 322f re-entry prison,
325a company tax cut, 325b mortgage relief cap, 325c local tax cap, 325d larger allowance, 325e_new middle tax cut,
325f_new top tax cut, 326 tax package, 327a universal Medicare, 327c full ACA repeal, 327d mandate repeal,
327e partial ACA repeal, 328b Gorsuch, 328d oversight of sanctions, 328e new sanctions, 328f Kavanaugh,
331a China tariffs, 331b narrow metal tariffs, 331c broad metal tariffs, 332a Jerusalem embassy, 332b oil pipeline,
332c climate pact exit, 332e trade pact exit, 414A minimum wage, 414B millionaire tax, 414C sales tax rise,
414D no income tax, 414E state abortion funds, 324a budget plan A, 324b budget plan B, 324c budget plan C,
324d budget plan D, 415a carbon rules, 415b looser mileage rules, 415c renewables quota, 415d stricter EPA,
416 bank rules, 417_a power plant repeal, 417_b Iran deal exit, 417_c travel ban, 417_d transgender troop ban,
417_e deregulation"""

_FIVE = ("agreeableness", "conscientiousness", "extraversion", "neuroticism", "openness")

EPI = {f"V{number}": topic.strip() for number, topic in enumerate(_EPI.split(","), start=1)}
CES = {f"CC18_{entry.split()[0]}": entry.split(maxsplit=1)[1] for entry in _CES.split(",")}
BFI = {f"{trait[0].upper()}{number}": f"{trait} {number}" for trait in _FIVE for number in range(1, 6)}
