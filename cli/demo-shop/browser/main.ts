import { fill, find } from '../../../functions/console/browser/kit/dom.ts';
import { columns } from '../../../functions/console/browser/kit/widgets.ts';
import { Basket } from './basket.ts';
import { catalogue } from './catalogue.ts';
import { crowdCard } from './crowd-card.ts';
import { dropCard } from './drop.ts';
import { saleId } from './shop-api.ts';

const basket = new Basket();

fill(find('main'), dropCard(saleId, basket), columns(basket, crowdCard()), catalogue());
